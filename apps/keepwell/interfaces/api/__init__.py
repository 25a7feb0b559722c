"""The REST interface: authenticate, parse, call one service, render."""
