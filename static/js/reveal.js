// A reveal is taken out of the address, so that no reload or shared link repeats it.
// That waits until the other modules have read the address, since a live page polls the one that it had.

addEventListener("load", () => {
  const address = new URL(location.href);
  address.searchParams.delete("reveal");
  history.replaceState(null, "", address);
});
