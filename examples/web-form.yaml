# yaml-language-server: $schema=../task.schema.json
#
# Enters one invoice in a web app behind a login with 2FA. Put your app's addresses in, and name the two
# secrets in the worker's secrets file (docs/secrets.md). Then:
#
#   deskhand run examples/web-form.yaml --input number=A-18 --input amount=99.00 --id invoice-A-18
name: enter-invoice
goal: |
  Enter invoice {{number}} from {{vendor}} for {{amount}} euros, and save it once.
  If you have to log in, the user is clerk, the password is {{secret:password}} and the code is {{secret:otp}}.
inputs: { number: A-17, vendor: Acme, amount: 1480.50 }
open: https://erp.example.com/invoices/new
secrets: [password, otp]

# The login is kept for the next task.
profile: erp

# The save leaves the sandbox only after a person has seen its fields.
approve:
  requests: ["POST erp.example.com/invoices*"]

# The app itself has to say that the invoice is there.
checks:
  - http: https://erp.example.com/api/invoices/{{number}}
    contains: ["{{vendor}}", "{{amount}}"]

limits: { usd: 2, wait: 24h }
output:
  type: object
  properties:
    record: { type: string, description: The number that the app gave the new record }
  required: [record]
