"""The policy as YAML. Each part has one module, which writes it and finds the changes that a file asks for."""
