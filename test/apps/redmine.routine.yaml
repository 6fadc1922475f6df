# yaml-language-server: $schema=../../routine.schema.json
signIn:
  - when: { label: Login }
    steps:
      - { fill: { label: Login }, with: clerk }
      - { fill: { label: Password Lost password }, with: "{{secret:password}}" }
      - click: { role: button, name: Login }
parts:
  - name: Create the issue
    lookUp:
      steps: # status_id=* matters: the default list hides closed issues
        - open: "/projects/office/issues?set_filter=1&status_id=*&subject=~{{ ref | url_encode }}&c[]=tracker&c[]=priority&c[]=subject&c[]=assigned_to&c[]=due_date"
      table: { css: table.list }
      none: { text: No data to display }
      where: { column: Subject, match: '^(\S+)', is: "{{ ref }}" }
      expect:
        - { column: Subject, is: "{{ ref }} {{ title }}" }
        - { column: Tracker, is: "{{ tracker }}" }
        - { column: Priority, is: "{{ priority }}" }
        - { column: Assignee, is: "{{ assignee }}" }
        - { column: Due date, is: "{{ due | date: '%m/%d/%Y' }}" }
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
