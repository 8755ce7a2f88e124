// Ratings of image pairs: the sample, the raters' link, and what has come in.

import { call } from "../web/api.js";
import { ask, askFor, button, card, field, fill, h, redrawing, table, toast } from "../web/dom.js";
import { badge, count, figure, fixed, notice, percent } from "./format.js";

const REFRESH_MS = 2000;

export async function similarityView() {
  const { protocols } = await call("choices");
  const [problem, link, progress, means, people, pictures] = Array.from({ length: 6 }, () => h(".stack"));
  let refreshedAt, latest;

  async function refresh() {
    refreshedAt = Infinity;
    try {
      latest = await call("similarity");
    } finally {
      refreshedAt = performance.now();
    }
    fill(problem, notice(latest.problem, "bad"));
    const { sample, ratings, rounds, raters, pairs, rated, file, demographics } = latest;
    drawLink([latest.link, sample]);
    drawProgress({ ratings, rounds, raters: raters.length, pairs, rated, file });
    drawMeans([latest.means, sample?.pictures.map((picture) => picture.concept) ?? []]);
    drawPeople([demographics, raters]);
    drawPictures(sample);
  }

  async function choose() {
    const usable = protocols.filter(({ blocks }) => blocks?.some((scenario) => scenario !== "reading"));
    const source = h("select", usable.map(({ id }) => h("option", { value: id }, `The protocol ${id}`)), h("option", { value: "" }, "A folder"));
    const folder = h("input", { name: "folder", placeholder: "photos" });
    const folderField = field("Folder", folder, "It holds a folder of images for each concept.");
    const number = (name, usual) => h("input", { name, inputMode: "numeric", value: latest.sample?.[name] ?? usual });
    const [size, seed] = [number("per_concept", 10), number("seed", 0)];
    source.onchange = () => {
      folderField.hidden = Boolean(source.value);
    };
    source.onchange();
    const body = [
      field("Images of", source),
      folderField,
      h(".fields", field("Images for each concept", size), field("Seed", seed)),
      notice(latest.link && "The present link stops working.", "warn"),
      notice(latest.ratings > 0 && `The ${count(latest.ratings, "rating")} so far stay, and count in the means of concepts with the same names.`, "warn"),
    ];
    const values = () => ({ protocol: source.value, folder: folder.value, per_concept: size.value, seed: seed.value });
    if (await askFor("Choose the images", body, "Make the link", () => call("choose-pairs", values()))) await refresh();
  }

  async function setLink(is_open) {
    const text = "Raters can go no further, and their ratings stay. A link that is opened later is another one.";
    if (!is_open && !(await ask("Close the link?", text, [{ label: "Close it", kind: "danger" }]))) return;
    await call("rating-link", { is_open });
    await refresh();
  }

  const drawLink = redrawing(link, ([path, sample]) => {
    if (!sample) {
      const about = "People rate how alike pairs of your images are, in main concept and in background. Analyses then use the means.";
      return card("Link for raters", h("p.faint", about), h(".row", button("primary", "Choose images", choose)));
    }
    const concepts = new Set(sample.pictures.map((picture) => picture.concept)).size;
    return card(
      h(".row", h("span.grow", "Link for raters"), path ? badge("Open", "good") : badge("Closed")),
      path && address(location.origin + path),
      h("p.wrap", `${count(sample.pictures.length, "image")} of ${count(concepts, "concept")} from ${sample.title}, with seed ${sample.seed}.`),
      h(".row", button("", "Choose other images", choose), path ? button("danger", "Close link", () => setLink(false)) : button("primary", "Open a link", () => setLink(true))),
    );
  });
  const drawProgress = redrawing(progress, coverage);
  const drawMeans = redrawing(means, meanTables);
  const drawPeople = redrawing(people, raterTables);
  const drawPictures = redrawing(pictures, (sample) => sample && gallery(sample));
  await refresh();
  return {
    element: h(".stack.similarity", h("h1", "Similarity ratings"), problem, h(".columns", link, progress), means, people, pictures),
    news: () => performance.now() - refreshedAt > REFRESH_MS && refresh().catch(() => {}),
  };
}

function address(url) {
  const input = h("input.grow", { value: url, readOnly: true, "aria-label": "Link for raters", onfocus: () => input.select() });
  function copy() {
    input.select();
    // Unlike navigator.clipboard, this also works with --host.
    if (document.execCommand("copy")) toast("The link is copied.");
  }
  const isLocal = /^(127\.|localhost$|\[::1\])/.test(location.hostname);
  return [
    h(".row", input, button("primary", "Copy", copy), h("a.button", { href: url, target: "_blank" }, "Open")),
    h("small", "It opens nothing but the rating page.", isLocal && " For raters on other computers, start the console with --host."),
  ];
}

const coverage = ({ ratings, rounds, raters, pairs, rated, file }) =>
  card(
    "Coverage",
    h(".figures", figure("Ratings", ratings), figure("Raters", raters), figure("Complete rounds", rounds)),
    pairs > 0 && [h("progress", { value: rated, max: pairs }), h("p", `${rated} of ${count(pairs, "pair")} rated (${percent(Math.floor((100 * rated) / pairs) / 100)})`)],
    h("small.wrap", `Each rating is added to ${file}`),
  );

function meanTables([means, sampled]) {
  if (!means.length) return null;
  const concepts = [...new Set([...sampled, ...means.flatMap((mean) => [mean.concept_a, mean.concept_b])])].sort();
  const byPair = new Map(means.map((mean) => [`${mean.concept_a}\n${mean.concept_b}`, mean]));
  function cell(scale, a, b) {
    const mean = byPair.get(`${a}\n${b}`) ?? byPair.get(`${b}\n${a}`);
    if (!mean) return h("td.faint", "–");
    const background = `color-mix(in srgb, var(--tone) ${4 + (mean[scale] - 1) * 13}%, var(--card))`;
    const title = `${a} and ${b}: ${count(mean.ratings, "rating")} by ${count(mean.raters, "rater")}`;
    return h("td", { title, style: { background } }, fixed(mean[scale], 1));
  }
  const matrix = (scale, title, tone) =>
    card(
      title,
      h(`.matrix.${tone}`, table(["", ...concepts.map((name) => h("span", name))], concepts.map((a) => h("tr", h("th", a), concepts.map((b) => cell(scale, a, b)))))),
      h("small", "Mean grade, from 1 (very low) to 5 (very high). Point at a cell for its count."),
    );
  return h(concepts.length > 12 ? ".stack" : ".columns", matrix("main", "Main concept", "bad"), matrix("background", "Background", "info"));
}

function raterTables([[headings, ...rows], raters]) {
  const cells = (values) => h("tr", values.map((value) => h(value === 0 ? "td.faint" : "td.clip.name", value)));
  const rater = ({ rater, name, ratings, score }) => cells([h("bdi", name || "Anonymous"), h("small", rater), ratings, score]);
  return raters.length > 0 && h(
    ".columns",
    card("Raters by gender and age", h(".ages", table(headings, rows.map(cells)))),
    card("Raters by score", h(".scroll.raters", table(["Name", "In the file", "Ratings", "Points"], raters.map(rater)))),
  );
}

function gallery({ pictures, credit }) {
  const image = ({ file, item }) => h("img", { src: `sample/${file}`, alt: item, title: item, loading: "lazy" });
  const rows = [...Map.groupBy(pictures, (picture) => picture.concept)].map(([concept, own]) => [h("b.wrap", concept), h(".row", own.map(image))]);
  return card(null, h("details", h("summary", "The images"), h(".gallery", rows), h("small", credit)));
}
