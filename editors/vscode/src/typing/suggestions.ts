import {
  commands,
  Disposable,
  languages,
  type TextDocument,
  type TextDocumentChangeEvent,
  window,
  workspace,
} from "vscode";

/** How long after a key, or a request for suggestions, their list may still be on its way. */
const arrivalMs = 1500;
/** A list that is left alone for this long no longer keeps agents waiting. */
const abandonedMs = 7000;

/** `abandoned`: it is open, but nobody has touched it for a while. */
type ListState = "closed" | "inUse" | "abandoned";

/**
 * Knows whether the person is completing a word. Any edit resets the choice in VS Code's suggestion
 * list, and one that moves the cursor closes it, so that Enter would type a newline instead.
 */
export class Suggestions {
  private readonly listeners: Disposable;
  private keyAt = 0;
  private requestedAt = 0;
  private mayBeOpen = false;
  private choice: { text: string; since: number } | undefined;

  constructor(isAgentsEdit: (document: TextDocument) => boolean) {
    this.listeners = Disposable.from(
      workspace.onDidChangeTextDocument(
        (event) => isAgentsEdit(event.document) || this.typed(event),
      ),
      languages.registerCompletionItemProvider(
        { scheme: "file" },
        {
          provideCompletionItems: () => {
            this.requestedAt = Date.now();
            this.mayBeOpen = true;
            return undefined;
          },
        },
      ),
    );
  }

  dispose(): void {
    this.listeners.dispose();
  }

  /** Whether an edit now could spoil a list that has not appeared yet. */
  isOnItsWay(document: TextDocument, movesCursor: boolean): boolean {
    const since = Math.max(this.requestedAt, movesCursor ? this.keyAt : 0);
    return isActive(document) && Date.now() - since < arrivalMs;
  }

  async stateIn(document: TextDocument): Promise<ListState> {
    if (!this.mayBeOpen || !isActive(document)) return "closed";
    const { version } = document;
    const text = await chosenSuggestion(document);
    if (text === undefined) {
      if (document.version === version && !this.isOnItsWay(document, true)) this.mayBeOpen = false;
      this.choice = undefined;
      return "closed";
    }
    if (this.choice?.text !== text) this.choice = { text, since: Date.now() };
    return Date.now() - this.choice.since < abandonedMs ? "inUse" : "abandoned";
  }

  /** Brings back an abandoned list, after an edit has closed it. */
  async reopen(): Promise<void> {
    await commands.executeCommand("editor.action.triggerSuggest", { auto: true });
  }

  private typed({ document, contentChanges: [change] }: TextDocumentChangeEvent): void {
    if (!change || !isActive(document)) return;
    this.choice = undefined;
    // Two characters are a bracket or a quote, and its partner.
    this.keyAt = /^\S{1,2}$/u.test(change.text) ? Date.now() : 0;
    if (!this.keyAt && change.text) this.requestedAt = 0;
    // After a trigger character, such as a dot, only the providers that named it are asked.
    if (/^[^\p{L}\p{N}\r\n]{1,2}$/u.test(change.text)) this.mayBeOpen = true;
  }
}

function isActive(document: TextDocument): boolean {
  return window.activeTextEditor?.document === document;
}

/**
 * The text of the list's highlighted item, if the list is open. VS Code tells that only to providers
 * of inline completions, so we are one for a moment. It drops the question if the choice moves on.
 */
async function chosenSuggestion(document: TextDocument): Promise<string | undefined> {
  let answer: { text: string | undefined } | undefined;
  const provider = languages.registerInlineCompletionItemProvider(
    { scheme: "file" },
    {
      provideInlineCompletionItems: (_document, _position, { selectedCompletionInfo }) => {
        answer = { text: selectedCompletionInfo?.text };
        return undefined;
      },
    },
  );
  try {
    const { version } = document;
    for (let attempt = 0; !answer && attempt < 3 && document.version === version; attempt++)
      await commands.executeCommand("editor.action.inlineSuggest.trigger", {
        providerId: "ropewalk.ropewalk:*",
      });
    return answer?.text;
  } finally {
    provider.dispose();
  }
}
