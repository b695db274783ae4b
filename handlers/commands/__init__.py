"""The words of `/behalf` and `behalf admin`. A module here that declares a `@command` is found by itself."""
