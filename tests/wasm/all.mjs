// One process for all the tests, so that they share a browser, a daemon and compiled modules.
import "./loading.mjs";
import "./notices.mjs";
import "./local-world.mjs";
import "./predictor.mjs";
import "./hashes.mjs";
