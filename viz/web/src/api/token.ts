/** The access token, moved out of the address so that a copied link does not give it away. */

const KEY = "token";

function takeFromAddress(): string | null {
  const address = new URL(location.href);
  const token = address.searchParams.get(KEY);
  if (token !== null) {
    localStorage.setItem(KEY, token);
    address.searchParams.delete(KEY);
    history.replaceState(null, "", address);
  }
  return token;
}

const token = takeFromAddress() ?? localStorage.getItem(KEY);

export const authorization: Record<string, string> = token
  ? { Authorization: `Bearer ${token}` }
  : {};
