// Lists what would keep someone from reading the page, or from using it by keyboard or with a screen reader.
() => {
  const faults = [];
  const all = (selector) => [...document.querySelectorAll(selector)];
  const fault = (what, element) => faults.push(`${what}: ${element.outerHTML.slice(0, 120)}`);

  const root = document.documentElement;
  if (root.scrollWidth > root.clientWidth) faults.push(`the page is ${root.scrollWidth}px wide`);
  if (all("h1").length !== 1) faults.push("the page needs exactly one h1");

  const seen = new Set();
  for (const element of all("[id]")) {
    if (seen.has(element.id)) fault("an id is used twice", element);
    seen.add(element.id);
  }
  for (const control of all("input:not([type=hidden]), select, textarea, progress, meter")) {
    if (!control.labels.length && !control.ariaLabel) fault("a control has no label", control);
  }
  for (const element of all("a, button, summary, th")) {
    if (!element.textContent.trim() && !element.ariaLabel) fault("there are no words", element);
  }
  for (const element of all("img:not([alt]), iframe:not([title])")) fault("there is no description", element);
  for (const form of all("form[method=post]")) {
    if (!form.elements.csrf?.value && !location.pathname.startsWith("/sign-in")) fault("a form has no token", form);
  }

  const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
  const brightness = (colour) => {
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = channels(colour).map((value) => linear(value / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const ground = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return channels(colour)[3] === 0 && element.parentElement ? ground(element.parentElement) : colour;
  };
  for (const element of all("body *")) {
    const hasText = [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
    if (!hasText || !element.checkVisibility() || element.closest("svg")) continue;
    const pair = [getComputedStyle(element).color, ground(element)].map(brightness);
    if (Math.max(...pair) / Math.min(...pair) < 4.5) fault("the contrast is below 4.5", element);
  }
  return faults;
}
