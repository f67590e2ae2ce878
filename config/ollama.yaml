# Ollama: `ollama pull qwen3-vl:4b-instruct`, and serve with OLLAMA_CONTEXT_LENGTH=8192.
# When its context overflows, Ollama silently drops the oldest part, which is the picture.
/**:
  ros__parameters:
    base_url: http://localhost:11434/v1
    model: qwen3-vl:4b-instruct
    max_concurrent: 1
    description_tokens: 256
    reason_tokens: 200
    answer_tokens: 128
