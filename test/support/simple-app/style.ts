import { BOXES, COLOURS } from "./look.js";

const places = Object.entries(BOXES).map(
  ([name, [left, top, width, height]]) =>
    `.${name} { position: absolute; left: ${left}px; top: ${top}px; width: ${width}px; height: ${height}px }`,
);

export const STYLE = `
* { box-sizing: border-box }
body { margin: 0; font: 15px "Noto Sans", system-ui, sans-serif; color: #0f172a; background: #f1f5f9 }
${places.join("\n")}
.stripe { width: 100% }
header { height: 64px; padding: 22px 0 0 120px; background: #0f172a }
header > a:first-child { color: white; font-size: 19px; font-weight: 700; text-decoration: none }
h1 { margin: 0 0 6px; font-size: 21px }
p { margin: 0; color: #475569 }
.card { position: absolute; left: 320px; top: 152px; width: 640px; padding: 22px 32px; border-radius: 12px;
  background: white; box-shadow: 0 1px 3px #0f172a30 }
.card.entry { height: 344px }
.card.narrow { left: 440px; width: 400px; height: 272px }
.card.wide { left: 120px; width: 1040px }
label span { position: absolute; top: -24px; font-size: 13px; font-weight: 600 }
input { display: block; width: 100%; height: 100%; padding: 0 12px; border: 1px solid #94a3b8; border-radius: 8px;
  font: inherit; font-size: 15px; outline-color: ${COLOURS.primary} }
label input:valid { background: ${COLOURS.filled} }
button, .button { display: grid; place-items: center; border: 0; border-radius: 8px; font: inherit;
  font-size: 15px; font-weight: 600; color: white; background: ${COLOURS.primary}; text-decoration: none }
.danger { color: #b91c1c; background: #fee2e2 }
.notice { padding: 0 136px 0 52px; line-height: 52px; border-radius: 12px; background: white;
  box-shadow: 0 1px 3px #0f172a30 }
.tag { border-radius: 6px }
.veil { position: fixed; inset: 64px 0 0; background: #0f172a80 }
.card.dialog { left: 340px; top: 200px; width: 600px; height: 256px; padding-top: 56px; text-align: center }
.dismiss { background: ${COLOURS.dismiss} }
table { width: 100%; border-collapse: collapse; table-layout: fixed }
th { font-size: 13px; color: #475569 }
th, td { padding: 10px 8px; text-align: left }
td { border-top: 1px solid #e2e8f0 }
td, .notice { overflow: hidden; white-space: nowrap; text-overflow: ellipsis }
tr > :nth-child(n + 4) { text-align: right }
`;
