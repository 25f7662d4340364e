//! The equations of each system.

mod boolean;
mod delay;
mod kuramoto;
mod lorenz;
mod lorenz96;
mod neurons;
mod tent;
mod var;

pub(crate) use lorenz::Lorenz;

use crate::coupling::Coupling;
use crate::dynamics::Dynamics;
use crate::flow::Integrated;
use crate::settings::Settings;
use crate::system::System;
use reslink_common::{Network, Stream};

pub(crate) fn start(settings: &Settings, network: &Network, stream: &mut Stream) -> Box<dyn Dynamics> {
    let links = || Coupling::new(network);
    match settings.system {
        System::Lorenz | System::LorenzWeighted => {
            Box::new(Integrated::new(Lorenz::new(settings, network), settings, stream))
        }
        System::Delay => Box::new(delay::Delay::new(settings, links(), stream)),
        System::Tent => Box::new(tent::Tent::new(settings, links(), stream)),
        System::Boolean => Box::new(boolean::Boolean::new(settings, links())),
        System::Lorenz96 => Box::new(Integrated::new(lorenz96::Lorenz96::new(settings), settings, stream)),
        System::Var => Box::new(var::Var::new(settings, links(), stream)),
        System::Kuramoto => Box::new(Integrated::new(kuramoto::Kuramoto::new(settings, links()), settings, stream)),
        System::Neurons => Box::new(Integrated::new(neurons::Neurons::new(settings, links()), settings, stream)),
    }
}
