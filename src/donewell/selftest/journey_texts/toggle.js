document.querySelector("#show-build").addEventListener("click", () => {
  document.querySelector("#build").toggleAttribute("hidden");
});
