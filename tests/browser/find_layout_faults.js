// Return a description of each layout fault on the current page.
() => {
  const faults = [];
  const pageWidth = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > pageWidth) {
    faults.push("the page scrolls horizontally");
  }
  for (const element of document.body.querySelectorAll("*")) {
    const isClipping = getComputedStyle(element).overflowX !== "visible";
    if (isClipping && element.scrollWidth > element.clientWidth + 1) {
      faults.push(`clipped: ${element.textContent.slice(0, 60)}`);
    }
  }

  // A line may break at a space, a hyphen or a slash, but not within a word or a number.
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const container = node.parentElement.closest("th, td") ?? document.body;
    const right = Math.min(container.getBoundingClientRect().right, pageWidth);
    for (const match of node.data.matchAll(/\w+([.,]\d+)*/g)) {
      const range = new Range();
      range.setStart(node, match.index);
      range.setEnd(node, match.index + match[0].length);
      const boxes = [...range.getClientRects()];
      if (new Set(boxes.map((box) => Math.round(box.top))).size > 1) {
        faults.push(`broken across lines: ${match[0]}`);
      }
      if (boxes.some((box) => box.right > right + 1)) {
        faults.push(`overflows its container: ${match[0]}`);
      }
    }
  }

  for (const table of document.querySelectorAll("table.grid")) {
    const hasVisibleHeader = table.tHead.checkVisibility();
    for (const tableCell of table.querySelectorAll("td")) {
      const hasLabel = getComputedStyle(tableCell, "::before").content !== "none";
      if (!hasVisibleHeader && !hasLabel) {
        faults.push(`no column name: ${tableCell.textContent}`);
      }
    }
  }
  for (const row of document.querySelectorAll("tbody tr")) {
    if (!row.querySelector("th")?.checkVisibility()) {
      faults.push(`no row name: ${row.textContent}`);
    }
  }
  return faults;
}
