export const STYLE = `
* { box-sizing: border-box }
body { margin: 0; font: 15px "Noto Sans", system-ui, sans-serif; color: #0f172a; background: #f1f5f9 }
header { padding: 14px calc(50% - 448px); background: #0f172a }
header a { color: white; font-size: 19px; font-weight: 700; text-decoration: none }
main { width: 960px; margin: 16px auto; padding: 16px 32px; border-radius: 12px; background: white;
  box-shadow: 0 1px 3px #0f172a30 }
h1 { margin: 0; font-size: 21px }
.row { display: flex; gap: 16px; align-items: end; margin: 12px 0 }
.field { flex: 1 }
label, th { font-size: 13px; font-weight: 600; color: #475569 }
input, select { width: 100%; height: 40px; padding: 0 12px; border: 1px solid #94a3b8; border-radius: 8px;
  font: inherit; background: white }
input[readonly] { border-color: transparent; font-weight: 600; background: #f1f5f9 }
button, .button { padding: 0 24px; border: 0; border-radius: 8px; font: inherit; font-weight: 600; line-height: 40px;
  color: white; background: #4f46e5; text-decoration: none }
td button { float: right; line-height: inherit; color: #b91c1c; background: none }
[role=alert] { padding: 12px; border-radius: 8px; color: #b91c1c; background: #fee2e2 }
table { width: 100%; border-collapse: collapse }
th, td { padding: 7px 8px; text-align: left }
td { border-top: 1px solid #e2e8f0 }
tr > :last-child { text-align: right }
`;
