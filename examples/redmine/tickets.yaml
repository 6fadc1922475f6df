# yaml-language-server: $schema=../../task.schema.json
name: enter-tickets
goal: >
  Sign in as clerk with the password {{secret:password}}. In the project Office, create a {{tracker}} with the
  subject "{{ref}} {{title}}". Its assignee is {{assignee}}, its priority is {{priority}}, and it is due on {{due}}.
  Its description is: {{description}}
open: http://127.0.0.1:3000/
secrets: [password]
table:
  key: ref
  types: { due: date }
approve: { requests: writes }
routine: tickets.routine.yaml # Delete this line to have the model write the routine.
