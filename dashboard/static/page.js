if (!window.ostensiveReady) {
  window.ostensiveReady = true;

  // Following a link would load all of Streamlit again. It also answers the back button, so links go that way instead.
  document.addEventListener("click", (click) => {
    const link = click.target.closest(".os a[href]");
    if (!link || click.button || click.metaKey || click.ctrlKey || click.shiftKey || click.altKey) return;
    if (!window.ostensivePages?.includes(link.pathname.split("/").pop())) return;
    click.preventDefault();
    if (link.pathname !== location.pathname) document.querySelector('[data-testid="stMain"]')?.scrollTo(0, 0);
    history.pushState({}, "", link.href);
    dispatchEvent(new PopStateEvent("popstate"));
  });

  // Keep the present event in sight as the slider moves.
  let shown;
  new MutationObserver(() => {
    const now = document.querySelector(".os-now");
    if (now && now !== shown) now.parentElement.scrollTop = now.offsetTop - now.parentElement.clientHeight / 2;
    shown = now;
  }).observe(document.body, { childList: true, subtree: true });
}
