// On each visit, ask the server once whether a course file has changed. A browser may else keep an old checker for days.
{
  const usualFetch = window.fetch.bind(window);
  const folders = ['files/', 'api/contents/'].map((folder) => new URL(folder, import.meta.url).href);
  const asked = new Set();
  window.fetch = async (resource, options) => {
    const address = new URL(resource.url ?? resource, location.href).href;
    if (asked.has(address) || !folders.some((folder) => address.startsWith(folder))) {
      return usualFetch(resource, options);
    }
    const response = await usualFetch(resource, { ...options, cache: 'no-cache' });
    asked.add(address);
    return response;
  };
}
