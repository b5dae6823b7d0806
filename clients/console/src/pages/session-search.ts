/** What is typed into the list's search field, as the API's filters. */

export function filtersOf(search: string): { id_suffix?: string } & Record<`metadata.${string}`, string> {
  const id = /^(?:ses_)?(?:…|\.\.\.)?([0-9a-f]{1,32})$/i.exec(search);
  if (id) return { id_suffix: id[1] };
  // A comma begins the next filter only where a name and "=" follow it. Quotes keep any value whole.
  const pairs = [...search.matchAll(/([^,=:]+)[=:]\s*(?:"([^"]*)"\s*|(.*?))(?:,(?=[^,=]+=)|$)/g)];
  return Object.fromEntries(
    pairs.map(([, name, quoted, value]) => [`metadata.${name!.trim()}`, quoted ?? value!.trim()]),
  );
}
