/**
 * The two worlds of a frame share the DOM and nothing else, so they talk by events on the window.
 * The page can forge these. That gains it nothing but a wrong picture of itself.
 */

export type Topic = "arm" | "settle" | "settled" | "report" | "clickable" | "root" | "present" | "answer" | "clipboard" | "copied" | "chooser" | Question;
type Question = "editor" | "keys";

const dispatch = EventTarget.prototype.dispatchEvent;
const addListener = EventTarget.prototype.addEventListener;
const Custom = CustomEvent;
const listeners = new Map<Topic, (event: Event) => void>();

export const eventName = (topic: Topic) => `cw:${topic}`;

/** Returns whether the other world was listening. */
export function tell(topic: Topic, detail = ""): boolean {
  return send(new Custom(eventName(topic), { detail, cancelable: true }));
}

export function send(event: Event): boolean {
  return !dispatch.call(window, event);
}

export function hear<E extends Event = CustomEvent<string>>(topic: Topic, listener: (event: E) => void): void {
  const heard = (event: Event) => {
    event.preventDefault();
    listener(event as E);
  };
  listeners.set(topic, heard);
  addListener.call(window, eventName(topic), heard);
}

/** Asks the page's own world about an element. A submit event can carry one there. Other events hide one that is in a shadow tree. */
export function ask(question: Question, submitter: HTMLElement): string | undefined {
  let answer: string | undefined;
  const hearAnswer = (event: Event) => (answer = String((event as CustomEvent).detail));
  addListener.call(window, eventName("answer"), hearAnswer);
  send(new SubmitEvent(eventName(question), { submitter }));
  removeEventListener(eventName("answer"), hearAnswer);
  return answer;
}

export function answer(question: Question, find: (element: HTMLElement) => unknown): void {
  hear<SubmitEvent>(question, ({ submitter }) => {
    const found = submitter && find(submitter);
    if (typeof found === "string") tell("answer", found);
  });
}

/** `document.open()` removes the window's listeners. */
export function keepHearing(): void {
  new MutationObserver(() => {
    for (const [topic, heard] of listeners) addListener.call(window, eventName(topic), heard);
  }).observe(document, { childList: true });
}
