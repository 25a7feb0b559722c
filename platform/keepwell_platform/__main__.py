"""`python -m keepwell_platform` is `keepwell`."""

from keepwell_platform.cli import main

if __name__ == "__main__":
    main(prog_name="keepwell")
