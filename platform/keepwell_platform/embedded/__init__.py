"""What `keepwell up` runs on one machine: PostgreSQL, and a supervisor over it and the other processes."""

from keepwell_platform.env import env_str

DATABASE = "keepwell"
ROLE = "keepwell"
PORT = 5432  # only names the socket: the embedded server opens no TCP port


def database_is_embedded() -> bool:
    return not env_str("KEEPWELL_DATABASE_URL")


def broker_is_embedded() -> bool:
    return not env_str("KEEPWELL_BROKER_URL")
