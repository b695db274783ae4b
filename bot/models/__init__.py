"""Language models: which one an agent uses, and what each turn costs."""
