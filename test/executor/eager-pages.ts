/** The ways in which a page puts off its answer to a key, as the source of a function that takes the work. */
export const DELAYS = {
  "a timer of 10 ms": "(work) => setTimeout(work, 10)",
  "a timer of 100 ms": "(work) => setTimeout(work, 100)",
  "its second frame": "(work) => requestAnimationFrame(() => requestAnimationFrame(work))",
  "a message": `(work) => { const { port1, port2 } = new MessageChannel(); port1.onmessage = work; port2.postMessage(0) }`,
};

/** A field that groups digits as 1.250,75. It notes the caret before it formats, and puts it back later. */
export const amountField = (
  delay: string,
) => `<input id=amount name=amount aria-label=Amount autofocus><script>
  amount.oninput = () => {
    const fromEnd = amount.value.length - amount.selectionStart;
    amount.value = amount.value.replace(/\\D/g, "").replace(/\\B(?=\\d\\d$)/, ",").replace(/\\B(?=(\\d{3})+,)/g, ".");
    const caret = amount.value.length - fromEnd;
    amount.setSelectionRange(0, 0);
    (${delay})(() => amount.setSelectionRange(caret, caret));
  };
</script>`;

/** Six boxes for a one-time code, each of which passes the keyboard on later. */
export const codeBoxes = (delay: string) => `${"<input name=digit maxlength=1 size=1>".repeat(6)}<script>
  const boxes = [...document.getElementsByName("digit")];
  boxes[0].focus();
  for (const [at, box] of boxes.entries()) box.oninput = () => (${delay})(() => boxes[at + 1]?.focus());
  window.code = () => boxes.map(({ value }) => value).join("");
</script>`;
