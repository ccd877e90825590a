"""What each subject shows, as blocks. Nothing here touches the database, or knows how a block is drawn.

A report's `screen` names a function here that turns its result into blocks, for the terminal, notebooks and MCP.
A function named `page` does so for the results of a served page. Both are made of the same smaller functions.
"""
