"use strict";

// The page is whole without this script, which only sorts, filters and folds what is already there.

const collator = new Intl.Collator(undefined, { numeric: true });
const folded = (text) => text.normalize("NFKC").toLowerCase();

/** A table that shows its first few entries until asked for more. An entry is a child of `holder`. */
class Listing {
  constructor(table, holder) {
    this.table = table;
    this.holder = holder;
    this.limit = Number(table.dataset.limit);
    this.wanted = () => true;
    this.status = document.createElement("span");
    this.status.setAttribute("role", "status");
    this.more = Object.assign(document.createElement("button"), { type: "button", textContent: "Show all" });
    this.more.addEventListener("click", () => this.showAll());
    this.footer = Object.assign(document.createElement("p"), { className: "footer" });
    this.footer.append(this.status, this.more);
    table.after(this.footer);
    for (const button of table.tHead.querySelectorAll("button")) {
      button.addEventListener("click", () => this.sort(button.parentElement, button.dataset.sort));
    }
    this.refresh();
  }

  get entries() {
    return [...this.holder.children].filter((child) => child !== this.table.tHead);
  }

  refresh() {
    const entries = this.entries;
    const matching = entries.filter(this.wanted);
    const shown = new Set(matching.slice(0, this.limit));
    for (const entry of entries) entry.hidden = !shown.has(entry);
    this.status.textContent = `Showing ${shown.size} of ${entries.length} ${this.table.dataset.noun}`;
    this.more.hidden = shown.size === matching.length;
  }

  showAll() {
    const next = this.entries.find((entry) => entry.hidden && this.wanted(entry));
    this.limit = Infinity;
    this.refresh();
    // The button has just gone, and would take the keyboard's place on the page with it.
    if (next) {
      next.tabIndex = -1;
      next.focus();
    }
  }

  sort(header, firstDirection) {
    const before = header.getAttribute("aria-sort");
    const direction = { ascending: "descending", descending: "ascending" }[before] ?? firstDirection;
    for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", direction);
    const sign = direction === "ascending" ? 1 : -1;
    const cell = (entry) => entry.querySelectorAll("td")[header.cellIndex];
    const compare = (a, b) =>
      "value" in a.dataset ? a.dataset.value - b.dataset.value : collator.compare(a.textContent, b.textContent);
    this.holder.append(...this.entries.sort((a, b) => sign * compare(cell(a), cell(b))));
    this.refresh();
  }
}

const ruleTable = document.getElementById("rule-table");
const rules = new Listing(ruleTable, ruleTable);
for (const table of document.querySelectorAll("#results table[data-limit]")) {
  const listing = new Listing(table, table.tBodies[0]);
  listing.footer.hidden = listing.more.hidden;
}

const search = document.getElementById("search");
const label = document.getElementById("label");

function filterRules() {
  const words = folded(search.value).split(/\s+/);
  rules.wanted = (entry) => {
    const text = folded([...entry.rows[0].querySelectorAll("bdi")].map((part) => part.textContent).join(" "));
    return ["", entry.dataset.label].includes(label.value) && words.every((word) => text.includes(word));
  };
  rules.refresh();
}

function setOpen(entry, open) {
  entry.classList.toggle("open", open);
  entry.querySelector("button").setAttribute("aria-expanded", open);
}

function reveal(hash) {
  const entry = /^#rule-\d+$/.test(hash) && document.querySelector(hash);
  if (!entry) return;
  if (entry.hidden) {
    search.value = label.value = "";
    rules.limit = Infinity;
    filterRules();
  }
  setOpen(entry, true);
  entry.scrollIntoView();
  // Following a link moves the focus once its click has been handled.
  setTimeout(() => entry.querySelector("button").focus({ preventScroll: true }));
}

search.addEventListener("input", filterRules);
label.addEventListener("change", filterRules);
for (const entry of rules.entries) {
  entry.querySelector("button").addEventListener("click", () => setOpen(entry, !entry.classList.contains("open")));
}
document.addEventListener("click", (event) => reveal(event.target.closest("a")?.hash ?? ""));
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
