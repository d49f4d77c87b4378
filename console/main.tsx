import { render } from 'preact';
import { App } from './frame/app.js';
import { applyTheme } from './frame/theme.js';

applyTheme();
render(<App />, document.body);
