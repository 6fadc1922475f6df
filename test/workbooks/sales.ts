import * as XLSX from "@e965/xlsx";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";

const MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const DRAWING = "http://schemas.openxmlformats.org/drawingml/2006";
const TYPES = "application/vnd.openxmlformats-officedocument";

export const NET = "Sales[[#This Row],[Qty]]*Sales[[#This Row],[Price]]";

/** A formula with its stored result, or a value in a format of the list below. */
type Cell = string | number | null | { f?: string; v: string | number; s?: number; more?: string };
export const [DATE, MONEY, BOLD, TEXT] = [1, 2, 3, 4];

const RECORDS = [
  [46023, "00138", "North", 2, 10.5],
  [46024, "00780", "South", 3, 20],
  [46025, "00808", "North", 1, 85.26000000000002],
] as const;

export interface Sales {
  /** The table has a row of totals. */
  totals?: boolean;
  /** Empty rows above the table, as if they had been inserted. */
  above?: number;
  /** Rows below the table that are no part of it. */
  below?: Cell[][];
  /** More rows for the summary. */
  summary?: Cell[][];
  sheet?: string;
  /** Edits to parts, by their paths below xl/. */
  edits?: Record<string, (xml: string) => string>;
}

function sheetData(rows: Cell[][]) {
  const cellXml = (cell: Cell, r: string) => {
    if (cell === null) return "";
    const {
      f,
      v,
      s = 0,
      more = "",
    } = typeof cell === "object" ? cell : ({ v: cell } as Exclude<Cell, string | number | null>);
    const isText = typeof v === "string";
    if (!f && isText) return `<c r="${r}" s="${s}" t="inlineStr"><is><t>${v}</t></is></c>`;
    const formula = f ? `<f ${more}>${f}</f>` : "";
    return `<c r="${r}" s="${s}"${isText ? ' t="str"' : ""}>${formula}<v>${v}</v></c>`;
  };
  const rowXml = (cells: Cell[], row: number) =>
    `<row r="${row + 1}">${cells.map((cell, column) => cellXml(cell, "ABCDEFGH"[column]! + (row + 1))).join("")}</row>`;
  return `<sheetData>${rows.map(rowXml).join("")}</sheetData>`;
}

const links = (...targets: [type: string, target: string][]) =>
  `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${targets
    .map(
      ([type, target], index) =>
        `<Relationship Id="rId${index + 1}" Type="${type.includes("/") ? type : `${LINKS}/${type}`}" Target="${target}"/>`,
    )
    .join("")}</Relationships>`;

/** A workbook with what Calc drops or rewrites: a styled table with a calculated column, a long validation, a chart and more. */
export function sales({
  totals,
  above = 0,
  below = [],
  summary = [],
  sheet = "Data",
  edits = {},
}: Sales = {}): Buffer {
  const [header, top, last] = [above + 1, above + 2, above + 4];
  const columns = ["Date", "Customer", "Region", "Qty", "Price", "Net"];
  const records = RECORDS.map(([date, customer, region, qty, price]) => [
    { v: date, s: DATE },
    { v: customer, s: TEXT },
    region,
    qty,
    { v: price, s: MONEY },
    { f: NET, v: qty * price, s: MONEY },
  ]);
  const totalRow = ["Total", null, null, null, null, { f: "SUBTOTAL(109,[Net])", v: 166.26, s: MONEY }];
  const data = [
    ...Array.from({ length: above }, () => []),
    columns,
    ...records,
    ...(totals ? [totalRow] : []),
    ...below,
  ];
  const sums: Cell[][] = [
    ["North", { f: "SUMIFS(Sales[Net],Sales[Region],A1)", v: 106.26, s: MONEY }],
    ["South", { f: "SUMIFS(Sales[Net],Sales[Region],A2)", v: 60, s: MONEY }],
    ["Pieces", { f: `SUM(${sheet}!D${top}:D${last})`, v: 6 }],
    ["Total", { f: totals ? `${sheet}!F${last + 1}` : "SUM(Sales[Net])", v: 166.26, s: MONEY }],
    ...summary,
  ];
  const worksheet = (xml: string) => `<worksheet xmlns="${MAIN}" xmlns:r="${LINKS}">${xml}</worksheet>`;
  const corner = (column: number, row: number) =>
    `<xdr:col>${column}</xdr:col><xdr:colOff>0</xdr:colOff><xdr:row>${row}</xdr:row><xdr:rowOff>0</xdr:rowOff>`;
  const xf = (format: number, font = 0) =>
    `<xf numFmtId="${format}" fontId="${font}" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>`;

  const parts: Record<string, [type: string | undefined, xml: string]> = {
    "workbook.xml": [
      "spreadsheetml.sheet.main",
      `<workbook xmlns="${MAIN}" xmlns:r="${LINKS}"><bookViews><workbookView activeTab="1"/></bookViews><sheets><sheet name="Summary" sheetId="1" r:id="rId1"/><sheet name="${sheet}" sheetId="2" r:id="rId2"/></sheets><definedNames><definedName name="Regions">Summary!$A$1:$A$2</definedName></definedNames></workbook>`,
    ],
    "_rels/workbook.xml.rels": [
      undefined,
      links(
        ["worksheet", "worksheets/sheet1.xml"],
        ["worksheet", "worksheets/sheet2.xml"],
        ["styles", "styles.xml"],
        ["connections", "connections.xml"],
      ),
    ],
    "connections.xml": [
      "spreadsheetml.connections",
      `<connections xmlns="${MAIN}"><connection id="1" name="Query" type="5" refreshedVersion="6"/></connections>`,
    ],
    "styles.xml": [
      "spreadsheetml.styles",
      `<styleSheet xmlns="${MAIN}"><numFmts count="2"><numFmt numFmtId="164" formatCode="dd/mm/yyyy"/><numFmt numFmtId="165" formatCode="#,##0.00 &quot;€&quot;"/></numFmts><fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts><fills count="1"><fill><patternFill patternType="none"/></fill></fills><borders count="1"><border/></borders><cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs><cellXfs count="5">${xf(0)}${xf(164)}${xf(165)}${xf(0, 1)}${xf(49)}</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`,
    ],
    "worksheets/sheet1.xml": [
      "spreadsheetml.worksheet",
      worksheet(`${sheetData(sums)}<drawing r:id="rId1"/>`),
    ],
    "worksheets/_rels/sheet1.xml.rels": [undefined, links(["drawing", "../drawings/drawing1.xml"])],
    "worksheets/sheet2.xml": [
      "spreadsheetml.worksheet",
      worksheet(
        `<sheetViews><sheetView tabSelected="1" workbookViewId="0"/></sheetViews><cols><col min="1" max="6" width="14.7109375" customWidth="1"/></cols>${sheetData(data)}<dataValidations count="1"><dataValidation type="list" allowBlank="1" sqref="C${top}:C5000"><formula1>Regions</formula1></dataValidation></dataValidations><tableParts count="1"><tablePart r:id="rId1"/></tableParts>`,
      ),
    ],
    "worksheets/_rels/sheet2.xml.rels": [
      undefined,
      links(
        ["table", "../tables/table1.xml"],
        ["comments", "../comments1.xml"],
        ["http://schemas.microsoft.com/office/2017/10/relationships/threadedComment", "../threads.xml"],
      ),
    ],
    "comments1.xml": [
      "spreadsheetml.comments",
      `<comments xmlns="${MAIN}"><authors><author>Ada</author></authors><commentList><comment ref="F${header}" authorId="0"><text><t>Without VAT?</t></text></comment></commentList></comments>`,
    ],
    "threads.xml": [
      undefined,
      `<ThreadedComments xmlns="http://schemas.microsoft.com/office/spreadsheetml/2018/threadedcomments"><threadedComment ref="F${header}"><text>Without VAT?</text></threadedComment></ThreadedComments>`,
    ],
    "tables/table1.xml": [
      "spreadsheetml.table",
      `<table xmlns="${MAIN}" id="1" name="Sales" displayName="Sales" ref="A${header}:F${totals ? last + 1 : last}"${totals ? ' totalsRowCount="1"' : ""}><autoFilter ref="A${header}:F${last}"/><tableColumns count="6">${columns
        .map(
          (name, index) =>
            `<tableColumn id="${index + 1}" name="${name}"${name === "Net" ? `><calculatedColumnFormula>${NET}</calculatedColumnFormula></tableColumn>` : "/>"}`,
        )
        .join("")}</tableColumns><tableStyleInfo name="TableStyleMedium2" showRowStripes="1"/></table>`,
    ],
    "drawings/drawing1.xml": [
      "drawing",
      `<xdr:wsDr xmlns:xdr="${DRAWING}/spreadsheetDrawing" xmlns:a="${DRAWING}/main"><xdr:twoCellAnchor><xdr:from>${corner(4, 1)}</xdr:from><xdr:to>${corner(9, 12)}</xdr:to><xdr:graphicFrame><xdr:nvGraphicFramePr><xdr:cNvPr id="2" name="Chart 1"/><xdr:cNvGraphicFramePr/></xdr:nvGraphicFramePr><xdr:xfrm/><a:graphic><a:graphicData uri="${DRAWING}/chart"><c:chart xmlns:c="${DRAWING}/chart" xmlns:r="${LINKS}" r:id="rId1"/></a:graphicData></a:graphic></xdr:graphicFrame><xdr:clientData/></xdr:twoCellAnchor></xdr:wsDr>`,
    ],
    "drawings/_rels/drawing1.xml.rels": [undefined, links(["chart", "../charts/chart1.xml"])],
    "charts/chart1.xml": [
      "drawingml.chart",
      `<c:chartSpace xmlns:c="${DRAWING}/chart"><c:chart><c:plotArea><c:pieChart><c:ser><c:idx val="0"/><c:order val="0"/><c:val><c:numRef><c:f>${sheet}!$F$${top}:$F$${last}</c:f></c:numRef></c:val></c:ser></c:pieChart></c:plotArea></c:chart></c:chartSpace>`,
    ],
  };

  const overrides = Object.entries(parts).flatMap(([path, [type]]) =>
    type ? `<Override PartName="/xl/${path}" ContentType="${TYPES}.${type}+xml"/>` : [],
  );
  const files = {
    "[Content_Types].xml": `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>${overrides.join("")}</Types>`,
    "_rels/.rels": links(["officeDocument", "xl/workbook.xml"]),
    ...Object.fromEntries(
      Object.entries(parts).map(([path, [, xml]]) => [`xl/${path}`, edits[path]?.(xml) ?? xml]),
    ),
  };
  return Buffer.from(
    zipSync(Object.fromEntries(Object.entries(files).map(([path, xml]) => [path, strToU8(xml)]))),
  );
}

export function partsOf(workbook: Uint8Array): Record<string, string> {
  return Object.fromEntries(
    Object.entries(unzipSync(workbook)).map(([path, bytes]) => [path.replace(/^xl\//, ""), strFromU8(bytes)]),
  );
}

/** The parts whose bytes differ. The list of strings, which the original lacks, is left out with what links to it. */
export function changedParts(before: Uint8Array, after: Uint8Array): string[] {
  const [one, other] = [partsOf(before), partsOf(after)];
  const paths = Object.keys({ ...one, ...other }).filter((path) => one[path] !== other[path]);
  return paths.filter((path) => !/sharedStrings|Content_Types|workbook\.xml\.rels/.test(path)).sort();
}

/** A sheet's cells as Excel shows them, read by another library than the one under test. */
export function shown(workbook: Uint8Array, sheet: string): string[][] {
  return XLSX.utils.sheet_to_json(XLSX.read(workbook).Sheets[sheet]!, {
    header: 1,
    raw: false,
    defval: "",
    blankrows: false,
  });
}

export function formulaIn(workbook: Uint8Array, sheet: string, address: string): string | undefined {
  return XLSX.read(workbook).Sheets[sheet]![address]?.f;
}
