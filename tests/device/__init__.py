"""`make test-device`: the language's tests and the examples, on the real ttnn."""
