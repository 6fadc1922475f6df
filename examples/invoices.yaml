# yaml-language-server: $schema=../task.schema.json
#
# Enters each row of a table in a web app behind a login with 2FA. Put your app's addresses in, and name the
# two secrets in the worker's secrets file (docs/secrets.md). Then:
#
#   deskhand batch examples/invoices.yaml examples/invoices.csv --key number --usd 5 --out out/invoices
#
# Rows are remembered under this name, so running the command again enters only what is new.
name: enter-invoices
goal: |
  Enter invoice {{number}} from {{vendor}} for {{amount}} euros, and save it once.
  If you have to log in, the user is clerk, the password is {{secret:password}} and the code is {{secret:otp}}.
open: https://erp.example.com/invoices/new
secrets: [password, otp]

# A person approves the table once. Each row may then send one such request, if it holds the row's values.
approve:
  requests: ["POST erp.example.com/invoices*"]

# A check that names the key finds rows that are there already, settles doubts, and lets a routine be learned.
checks:
  - http: https://erp.example.com/api/invoices/{{number}}
    contains: ["{{vendor}}", "{{amount}}"]

# These hold for each row.
limits: { turns: 40, usd: 1 }
