// If the page cannot even start, it says why.

import { showTrouble } from "./toast.js";

import("./main.js").catch(showTrouble);
