"""From a table to a `Dataset`. `loading` runs these steps in order:

1. `frames` reads and joins the tables. `attachments` adds `images`, `networks` and `embeddings`.
2. `cleaning` applies the user's `setup`: placeholders, types, and `conditions` that exclude rows.
3. `outcome` builds the errors from the truth and the prediction.
4. `roles` assigns the other columns and finds `entities`. `variables` encodes them as floats.

`encoder` prepares a later table in the same way, and `fingerprints` recognises its rows.
"""
