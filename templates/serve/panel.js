// The button shows that the answer is on its way, and returns to normal if the visitor comes back to the page.
for (const form of document.querySelectorAll(".panel form")) {
  const button = form.querySelector("button"), label = button.textContent;
  form.addEventListener("submit", () => {
    button.textContent = button.dataset.busy;
    button.ariaBusy = "true";
  });
  addEventListener("pageshow", () => {
    button.textContent = label;
    button.ariaBusy = "false";
  });
}
