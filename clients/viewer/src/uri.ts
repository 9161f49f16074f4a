/** Decodes "%20" and the like. A percent sign that spells no character stays, as in "50%abs". */
export function percentDecoded(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, (escapes) => {
    try {
      return decodeURIComponent(escapes);
    } catch {
      return escapes;
    }
  });
}
