import { useMemo, useRef, useState } from "preact/hooks";

import { Icon } from "./icon";

// In the order of KINDS: a comment, a key, a string, a number or constant, a keyword.
const TOKENS =
  /^(\s*(?:\/\/|\/\*\*|#[ ]).*)|("(?:[^"\\\n]|\\.)*"(?=:))|("(?:[^"\\\n]|\\.)*")|\b(\d[\d.]*|true|false|null)\b|\b(const|export|function|import|inline|interface|namespace|return|struct|type)(?= )/gm;
const KINDS = ["comment", "key", "string", "constant", "keyword"];
const COLOURED_LENGTH_MAX = 100_000;

function coloured(text: string) {
  if (text.length > COLOURED_LENGTH_MAX) return text;
  return text.split(TOKENS).map((piece, index) => {
    const kind = KINDS[(index % (KINDS.length + 1)) - 1];
    return piece && kind ? <span class={kind}>{piece}</span> : piece;
  });
}

export function Code({ text }: { text: string }) {
  const element = useRef<HTMLPreElement>(null);
  const [copied, setCopied] = useState("");
  // A page on plain HTTP has no clipboard, so the text is selected too.
  const copy = async (): Promise<void> => {
    if (element.current) getSelection()?.selectAllChildren(element.current);
    if (!isSecureContext) return;
    await navigator.clipboard.writeText(text);
    setCopied(text);
  };
  return (
    <div class="code">
      <pre ref={element}>{useMemo(() => coloured(text), [text])}</pre>
      <button type="button" aria-label="Copy" title="Copy" onClick={copy}>
        <Icon name={copied === text ? "check" : "copy"} />
      </button>
    </div>
  );
}
