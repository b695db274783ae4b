// The short names that an app is likely to use. Any other is shown as written.

const EMOJI = new Map(
  Object.entries({
    "+1": "👍", "-1": "👎", alarm_clock: "⏰", arrow_right: "➡️", bell: "🔔", bulb: "💡", calendar: "📆",
    clipboard: "📋", email: "✉️", envelope: "✉️", exclamation: "❗", eyes: "👀", gear: "⚙️",
    grey_question: "❔", heart: "❤️", heavy_check_mark: "✔️", hourglass: "⌛", hourglass_flowing_sand: "⏳",
    information_source: "ℹ️", key: "🔑", leftwards_arrow_with_hook: "↩️", link: "🔗", lock: "🔒", mag: "🔍",
    memo: "📝", no_entry: "⛔", no_entry_sign: "🚫", octagonal_sign: "🛑", page_facing_up: "📄",
    pushpin: "📌", question: "❓", raised_hand: "✋", robot_face: "🤖", rocket: "🚀", shield: "🛡️",
    smile: "😄", sparkles: "✨", speech_balloon: "💬", tada: "🎉", thinking_face: "🤔", thumbsup: "👍",
    unlock: "🔓", warning: "⚠️", wastebasket: "🗑️", wave: "👋", white_check_mark: "✅", x: "❌", zap: "⚡",
  }),
);

export const withEmoji = (text) => text.replace(/:([\w+-]+):/g, (written, name) => EMOJI.get(name) ?? written);
