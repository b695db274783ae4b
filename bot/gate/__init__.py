"""The one gate that every call passes."""
