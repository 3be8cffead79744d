// One conversation on the screen: its history, its stream, and sending to it.
import * as api from "./api.js";
import { byId, config } from "./dom.js";
import * as log from "./log.js";

const CONNECT_MS = 2000;

export class Conversation {
  state = "agent";
  isRunning = false;
  latest = null; // the last message that is not a notice
  lastReply = 0; // the id of the last message from staff
  #after = 0;
  #readReply = 0;
  #heardFromStart = false;
  #stream = null;
  #isClosed = false;
  #sending = Promise.resolve();

  /** `page` has the cards' actions, `onChange()`, `onNews()`, `onRefused(error)` and `isVisible()`. */
  constructor(id, page) {
    this.id = id;
    this.page = page;
    log.clear();
    byId("offline").hidden = true;
    this.#showState();
    this.#showWhoAnswers(config.builtIn);
  }

  async load() {
    const history = this.id ? await api.messages(this.id) : [];
    if (this.#isClosed) return;
    for (const message of history) this.#add(message, { isNews: false });
    this.page.onChange();
    this.visibilityChanged();
  }

  close() {
    this.#isClosed = true;
    this.#disconnect();
  }

  /** Browsers allow few connections to a host, so a hidden tab lets go unless a person may write. */
  visibilityChanged() {
    if (document.hidden && this.state === "agent" && !this.isRunning) this.#disconnect();
    else this.#connect();
    this.#markRead();
  }

  /** Messages go one at a time, so that they are stored in the order in which they were written. */
  send(content, ready) {
    const pending = log.addPending(content);
    log.suggest([]);
    const sent = this.#sending.then(async () => {
      try {
        await ready();
        this.id ??= await api.startConversation();
        await this.#connect();
        const id = await api.post(this.id, content);
        if (id <= this.#after) pending.remove();
        else pending.dataset.id = id;
      } catch (error) {
        if (!pending.isConnected && !this.#isClosed) return; // It was stored, and only the receipt was lost.
        pending.remove();
        this.page.onChange();
        throw error;
      }
    });
    this.#sending = sent.catch(() => {});
    return sent;
  }

  #connect() {
    if (this.#stream || !this.id || this.#isClosed) return null;
    this.#stream = new AbortController();
    return new Promise((connected) => {
      setTimeout(connected, CONNECT_MS);
      const onConnection = (isUp) => {
        byId("offline").hidden = isUp;
        this.#heardFromStart = false;
        log.restartDraft();
        connected();
      };
      const options = { after: this.#after, signal: this.#stream.signal, onConnection };
      api.watch(this.id, { ...options, onEvent: (event) => this.#hear(event) }).catch(this.page.onRefused);
    });
  }

  #disconnect() {
    this.#stream?.abort();
    this.#stream = null;
  }

  #hear(event) {
    if (event.type === "delta") {
      // Text joined halfway would begin in mid-sentence. The whole of it follows as a message.
      if (this.#heardFromStart) log.extendDraft(event.text);
      return;
    }
    if (event.type === "state") {
      [this.state, this.isRunning] = [event.state, event.running];
      this.#heardFromStart ||= !event.running;
      this.#showState();
    } else if (event.type === "message") {
      this.#add(event, { isNews: true });
      if (event.role === "assistant") log.restartDraft();
      if (event.role !== "user") this.page.onNews();
      this.#markRead();
    } else {
      this.#heardFromStart = true;
      log.restartDraft(event.type === "tool" ? event.name : null);
      return;
    }
    this.page.onChange();
  }

  #add(message, options) {
    this.#after = message.id;
    if (message.role !== "notice") this.latest = message;
    if (message.role === "staff") this.lastReply = message.id;
    if (message.role === "assistant") this.#showWhoAnswers(message.built_in);
    log.add(message, this.page, options);
  }

  /** A reply that is not marked as read goes out by email. */
  #markRead() {
    if (this.#readReply === this.lastReply || !this.page.isVisible()) return;
    this.#readReply = this.lastReply;
    api.call("read", { conversation: this.id, message: this.lastReply }).catch(() => {});
  }

  #showState() {
    document.body.dataset.state = this.state;
    byId("waiting").hidden = this.state !== "waiting";
    byId("with-staff").hidden = this.state !== "staff";
    byId("ask-person").hidden = this.state !== "agent";
    log.showWriting(this.isRunning);
  }

  #showWhoAnswers(isBuiltIn) {
    byId("by-built-in").hidden = !isBuiltIn;
    byId("by-model").hidden = isBuiltIn;
  }
}
