// One process, so that the tests share a browser.
import "./drawing.mjs";
import "./features.mjs";
import "./controls.mjs";
import "./driving.mjs";
import "./dragging.mjs";
import "./touch.mjs";
import "./editing.mjs";
import "./lists.mjs";
import "./past.mjs";
import "./layout.mjs";
import "./files.mjs";
import "./connection.mjs";
