# yaml-language-server: $schema=../../routine.schema.json
#
# The steps for one row of tickets.csv. Addresses are relative to the task's `open`.
signIn:
  - when: { label: Login }
    steps:
      - { fill: { label: Login }, with: clerk }
      - { fill: { label: Password Lost password }, with: "{{secret:password}}" }
      - click: { role: button, name: Login }
parts:
  - name: Create the issue
    # This runs before the steps and after them, and shows whether Redmine has the row.
    lookUp:
      steps: # Without status_id=*, the list would hide closed issues.
        - open: "/projects/office/issues?set_filter=1&status_id=*&subject=~{{ ref | url_encode }}&c[]=tracker&c[]=priority&c[]=subject&c[]=assigned_to&c[]=due_date"
      table: { css: table.list }
      none: { text: No data to display }
      # The search for OF-10 also finds OF-101, so the first word of the subject must equal the key.
      where: { column: Subject, match: '^(\S+)', is: "{{ ref }}" }
      expect:
        - { column: Subject, is: "{{ ref }} {{ title }}" }
        - { column: Tracker, is: "{{ tracker }}" }
        - { column: Priority, is: "{{ priority }}" }
        - { column: Assignee, is: "{{ assignee }}" }
        - { column: Due date, is: "{{ due | date: '%m/%d/%Y' }}" }
      # Redmine's own number becomes a column of results.csv.
      read: { reference: { column: "#" } }
    steps:
      - open: /projects/office/issues/new
      - { choose: { label: Tracker * }, option: "{{ tracker }}" }
      - { fill: { label: Subject * }, with: "{{ ref }} {{ title }}" }
      - { fill: { label: Description }, with: "{{ description }}" }
      - { choose: { label: Priority * }, option: "{{ priority }}" }
      - { choose: { label: Assignee }, option: "{{ assignee }}" }
      - { fill: { label: Due date }, with: "{{ due | date: '%Y-%m-%d' }}" }
      - save: { role: button, name: Create }
