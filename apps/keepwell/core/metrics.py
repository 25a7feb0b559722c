"""What a process counts for Prometheus. Labels take our own words, never a caller's, and name no workspace."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

REQUEST_SECONDS = Histogram(
    "keepwell_request_seconds",
    "From a request's arrival to the end of its reply.",
    ["method", "route", "status"],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
)
REQUESTS_IN_FLIGHT = Gauge("keepwell_requests_in_flight", "Requests that run or wait for a thread.")
REQUESTS_REFUSED = Counter("keepwell_requests_refused", "Requests refused for overload.")
SEARCH_STAGE_SECONDS = Histogram(
    "keepwell_search_stage_seconds",
    "A search's or a context's time in each stage.",
    ["stage"],
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
)
OPERATION_SECONDS = Histogram(
    "keepwell_operation_seconds",
    "Attempts at operations, by how they ended.",
    ["kind", "outcome"],
    buckets=(0.05, 0.25, 1, 5, 15, 60, 300, 1800),
)
OPERATIONS_FAILED = Counter("keepwell_operations_failed", "Operations that failed for good.", ["kind"])
WEBHOOK_ATTEMPTS = Counter("keepwell_webhook_attempts", "Attempts at deliveries, by how they ended.", ["outcome"])
QUEUE_AGE_SECONDS = Gauge("keepwell_queue_age_seconds", "How long the oldest job that is due has waited.", ["queue"])
