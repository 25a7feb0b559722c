# Prices are in whole units of the currency, and amounts are for one month.
default: free
plans:
  free:
    title: Free
    price: 0
    currency: usd
    requests_per_minute: 300
    meters:
      writes: {included: 5_000, limit: hard}
      extracted_messages: {included: 5_000, limit: hard}
      searches: {included: 10_000, limit: hard}
      document_pages: {included: 500, limit: hard}
      llm_tokens: {included: 1_000_000, limit: hard}
      stored_memories: {included: 10_000, limit: hard}
  pro:
    title: Pro
    price: 29
    currency: usd
    requests_per_minute: 1_200
    meters:
      writes: {included: 100_000, limit: soft, overage_price: 0.20, per: 1_000}
      extracted_messages: {included: 50_000, limit: soft, overage_price: 0.50, per: 1_000}
      searches: {included: 200_000, limit: soft, overage_price: 0.20, per: 1_000}
      document_pages: {included: 10_000, limit: soft, overage_price: 2, per: 1_000}
      llm_tokens: {included: 10_000_000, limit: soft, overage_price: 2, per: 1_000_000}
      stored_memories: {included: 200_000, limit: soft, overage_price: 0.10, per: 1_000}
  scale:
    title: Scale
    price: 249
    currency: usd
    requests_per_minute: 6_000
    meters:
      writes: {included: 1_000_000, limit: soft, overage_price: 0.10, per: 1_000}
      extracted_messages: {included: 500_000, limit: soft, overage_price: 0.40, per: 1_000}
      searches: {included: 2_000_000, limit: soft, overage_price: 0.10, per: 1_000}
      document_pages: {included: 100_000, limit: soft, overage_price: 1.50, per: 1_000}
      llm_tokens: {included: 100_000_000, limit: soft, overage_price: 1.50, per: 1_000_000}
      stored_memories: {included: 2_000_000, limit: soft, overage_price: 0.05, per: 1_000}
