"""Reading, searching and writing in Slack, as far as the asker could themself."""
