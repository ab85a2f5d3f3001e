build: tests
