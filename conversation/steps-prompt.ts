// What the model is taught of steps and routines. docs/routines.md has the same format for people.

export const STEPS = `In a web page, prefer run_steps to the mouse and keyboard. Its steps wait for the page and its requests, check each value \
before a click, and return the page's exact text, so that a whole form takes one turn. A target T is {label}, \
{role, name}, {text} or {css}, matched whole and to exactly one element; add near: TEXT or within: T to tell twins apart. \
Take targets from read_page, or guess them from the screenshot: a wrong guess only stops the steps there and shows you \
the page. So go on past what you can see, for as long as nothing is saved. The steps:
- {open: URL}, {click: T}, {tick: T}, {press: KEY}, {type: TEXT}
- {fill: T, with: TEXT}, with then: Enter for a search box
- {choose: T, option: TEXT} for any select, autocomplete or dropdown. TEXT is the option's whole label, with or without \
a leading numeric code. Add match: REGEX to compare only its first group in each label
- {upload: T, file: NAME}, {download: T, as: NAME}, for files in ~/work
- {expect: T, is: TEXT}, {read: T, as: NAME}`;

export const ROUTINES = `This task is one row of a table. Write a routine, which Deskhand then runs on the other rows \
without you. Explore with read_page and run_steps, but do not save this row by hand: let try_routine save it, and then \
call finish, which keeps a routine that has done the row. If each row needs your judgment, do the row by hand instead, \
and say in finish why and what the next row should know.

signIn:                     # each runs where a page that was just opened shows its "when"
  - when: {label: Password}
    steps: [{fill: {label: Password}, with: "{{secret:password}}"}, {click: {role: button, name: Log in}}]
parts:                      # one for each save, such as entering, attaching and posting
  - name: Enter the order
    lookUp:                 # tells whether the part is done; it runs before and after the steps
      steps: &find [{open: "/orders?q={{ number }}&state=all"}]
      table: {css: table.list}
      none: {text: Nothing found}      # what shows in place of an empty list, if anything
      next: {role: link, name: Next}   # the pager, if there can be one
      where: {column: Number, is: "{{ number }}"}   # or a list; match: REGEX takes its first group from the cell
      expect: [{column: Total, is: "{{ total }}"}]
      read: {reference: {column: Id}}  # the app's own number, for the results and for later parts
    steps:                  # they go on from the look-up's page
      - open: /orders/new
      - {fill: {label: Date}, with: "{{ date | date: '%m/%d/%Y' }}"}
      - {each: lines, steps: [{fill: {label: Amount}, with: "{{ line.amount }}"}, {click: {role: button, name: Add}}]}
      - {if: total > 10000, steps: [{tick: {label: Urgent}}]}
      - save: {role: button, name: Save}   # what sends the write: last, and never a "click". Also {press: KEY} or {upload: T, file: NAME}
  - name: Post it
    lookUp:                 # on one record's page; a "found" without "is" needs a ready: T that shows that the page is there
      steps: [*find, {click: {role: link, name: "{{ number }}"}}]
      found: {label: State, is: Posted}
    steps: [{click: {role: button, name: Post}}, {save: {role: button, name: OK}}]

Texts are Liquid templates over the columns. Never write one of this row's values as a constant, and write an "if" for \
each rule of the goal. Steps begin at the task's own page unless they open another, and a URL may be relative to it. \
Numbers are compared by value. Spell a date as the app shows it, but fill a field of the kind "date" in ISO.

A look-up that misses a record would have it entered twice. So reach the record by the key alone, with a search where \
there is one, and never through the order of a list. Widen every default filter, since lists often hide closed, posted \
or old records. Expect every value that the list shows. A look-up must not write. You may not see a list or a later \
part's page until the row is saved: then guess, or begin with the first part, and try the whole routine again once you \
have seen more. What is saved already is not saved again.`;

export const DESKTOP_ROUTINES = `Outside the browser only open, press, type, click, fill, expect, read and save work. A \
target there is {region: [x0, y0, x1, y1]}, around something on the present screen that is unique and never changes. For \
a field, take its label and add side: right. Reach a sheet's cells by keys alone (press: ctrl+End, Home, Down), enter the \
row as type: "{{ a }}\\t{{ b }}\\n", with '{{ code }} for codes of digits, and end with save: {press: ctrl+s}. A task \
without network needs no lookUp.`;

export const APP_ROUTINES = `A routine in an app works on several screens, so record its targets as you explore: any step of \
run_steps with {region: [...], name: NAME}, such as {expect: {region, name}}, keeps that crop, and later steps and the routine use it as \
{image: NAME}. Regions are cut from the screen as it is when the call begins. A label's region must end within 8 pixels of its field. Enter \
values with fill, which reads them back, and spell them as the field will show them. Each row begins where the last one \
stopped, so end on the screen that you began on. A lookUp has no table here. Give it steps that search for the key, none: T \
for what shows that nothing was found, and found: T, with is: if it is a field that holds the key.`;

export const REMOTE_ROUTINES = `On another computer's desktop nothing can be undone, and each part that saves needs a lookUp. Its save is \
the click that makes the record. Begin the lookUp with steps that close whatever a row may have left open, such as press: Escape. Explore \
only with made-up values: once you type this row's key there, it counts as saved by hand, and try_routine will not save it.`;
