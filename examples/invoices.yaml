# yaml-language-server: $schema=../task.schema.json
#
# Enters each row of a table in a web app behind a login with 2FA. Put your app's address here and its labels in the
# routine, and name the two secrets in the worker's secrets file (docs/secrets.md). Then:
#
#   deskhand batch examples/invoices.yaml examples/invoices.csv --dry-run
#   deskhand batch examples/invoices.yaml examples/invoices.csv --out out/invoices
#
# Rows are remembered under this name, so running the command again enters only what is new.
name: enter-invoices
# The model reads this where the routine cannot do a row.
goal: |
  Enter invoice {{number}} from {{vendor}}, dated {{date}}, with {{lines}}. Its total must be {{total}}.
  The password is {{secret:password}} and the code is {{secret:otp}}.
open: https://erp.example.com/
secrets: [password, otp]

table:
  key: number
  lines: [description, amount]
  types: { date: date, amount: number, total: number }
routine: invoices.routine.yaml

# A person approves the table and its first save. Each row then saves its own values without asking.
approve:
  requests: ["POST erp.example.com/invoices*"]

# These hold for each row that the model does.
limits: { turns: 40, usd: 1 }
