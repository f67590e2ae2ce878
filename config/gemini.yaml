# Gemini. Each frame that is asked about is sent to Google. It gives no logprobs, so `direct` has no confidence.
# Model names retire: check this one, and set input_price and output_price to have the cost counted.
/**:
  ros__parameters:
    base_url: https://generativelanguage.googleapis.com/v1beta/openai
    api_key_env: GEMINI_API_KEY
    model: gemini-3.5-flash-lite
    extra_body: '{"reasoning_effort": "low"}'
    description_tokens: 1500  # thinking counts towards these
    reason_tokens: 1500
    answer_tokens: 1500
