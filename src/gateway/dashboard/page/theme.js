// Light or dark. The page follows the system until the operator chooses.

import { html } from "./dom.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function apply() {
  document.documentElement.dataset.theme = localStorage.getItem("wonder.theme") ?? "system";
  dispatchEvent(new Event("themechange"));
}

export function themeButton() {
  const system = systemIsDark.matches ? "dark" : "light";
  const other = (localStorage.getItem("wonder.theme") ?? system) === "dark" ? "light" : "dark";
  const onclick = () => {
    if (other === system) localStorage.removeItem("wonder.theme");
    else localStorage.setItem("wonder.theme", other);
    apply();
  };
  return html("button", { class: "quiet", onclick }, other === "dark" ? "Dark" : "Light");
}

systemIsDark.addEventListener("change", apply);
apply();
