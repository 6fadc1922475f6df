/** Runs in the form. A line counts only once it is added, and lives in hidden fields until the invoice is saved. */
export const LINES_SCRIPT = `
const [description, amount, add, total] = ["description", "amount", "add", "total"].map((id) => document.getElementById(id));
const list = document.querySelector("[data-lines]");
const euros = new Intl.NumberFormat("en-US", { style: "currency", currency: "EUR" });

function addLine(line) {
  const row = list.querySelector("tbody").insertRow();
  for (const [name, value] of Object.entries(line)) {
    const hidden = Object.assign(document.createElement("input"), { type: "hidden", name, value });
    row.insertCell().append(name === "amount" ? euros.format(value) : value, hidden);
  }
  const remove = Object.assign(document.createElement("button"), { type: "button", textContent: "Remove" });
  remove.onclick = () => {
    row.remove();
    showTotal();
  };
  row.cells[0].append(remove);
}

function showTotal() {
  const amounts = [...list.querySelectorAll("[name=amount]")];
  total.value = euros.format(amounts.reduce((sum, { value }) => sum + Number(value), 0));
}

add.onclick = () => {
  addLine({ description: description.value, amount: amount.value });
  description.value = amount.value = "";
  showTotal();
};
JSON.parse(list.dataset.lines).forEach(addLine);
showTotal();
`;
