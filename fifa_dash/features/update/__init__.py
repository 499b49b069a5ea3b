"""Update a failed network in three ways, and replay the stream to see what each would gain."""
