# vLLM: `vllm serve Qwen/Qwen3-VL-8B-Instruct --enable-prompt-tokens-details` (the flag reports cached tokens).
# Older versions take one picture a request unless --limit-mm-per-prompt allows more.
/**:
  ros__parameters:
    base_url: http://localhost:8000/v1
    model: Qwen/Qwen3-VL-8B-Instruct
    description_tokens: 256
    reason_tokens: 200
    answer_tokens: 128
