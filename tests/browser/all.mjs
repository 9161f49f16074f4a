// One process, so that the tests share a browser.
import "./drawing.mjs";
import "./features.mjs";
import "./controls.mjs";
import "./driving.mjs";
import "./editing.mjs";
import "./files.mjs";
import "./connection.mjs";
