// Redraws the page from the store whenever the workspace or the reader's place in it changes.

import { drawConversation } from "./conversation.js";
import { byId } from "./dom.js";
import { drawHome, reportHomeVisit } from "./home.js";
import { drawHuddle } from "./huddle.js";
import { icon } from "./icons.js";
import { drawMail } from "./mail.js";
import { drawModal } from "./modal.js";
import { drawNavigation } from "./navigation.js";
import { listen } from "./server.js";
import { bot, onChange, world } from "./store.js";
import { drawTour } from "./tour.js";

for (const holder of document.querySelectorAll("[data-icon]")) holder.prepend(icon(holder.dataset.icon));

onChange(() => {
  document.title = `${bot().name} · ${world.team} sandbox`;
  byId("banner").textContent = world.banner;
  byId("banner").hidden = !world.banner;
  drawNavigation();
  drawConversation();
  drawHome();
  drawHuddle();
  drawMail();
  drawTour();
  drawModal();
  reportHomeVisit();
});

listen();
